"""The networks, evaluated without torch, and the replicas that give their band."""
