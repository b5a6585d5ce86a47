# BEGIN PLOT /NNRW_THRUST/thrust
Title=Thrust
XLabel=$T$
YLabel=$1/\sigma \; \mathrm{d}\sigma/\mathrm{d}T$
LogY=1
LegendAnchor=upper left
LegendXPos=0.05
LegendYPos=0.95
# END PLOT
