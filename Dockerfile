# docker build -t nnrw .
# The base image's tag is RIVET-SHERPA. nnrw needs Rivet 4, and Sherpa 2.2 or 3.
ARG TAG=4.0.2-2.2.16
FROM hepstore/rivet-sherpa:${TAG}

# Only a login shell has the base image's YODA, Rivet and LHAPDF on its paths.
SHELL ["/bin/bash", "--login", "-c"]

# pip's default torch carries gigabytes of CUDA.
RUN python -m pip install --no-cache-dir --upgrade pip uv \
    && python -m uv pip install --no-cache --torch-backend cpu torch

COPY . /tmp/nnrw
RUN python -m pip install --no-cache-dir /tmp/nnrw && rm -r /tmp/nnrw

# Commands that start no login shell need those paths too, as under `apptainer exec`.
RUN nnrw=$(command -v nnrw) && mv "$nnrw" "$nnrw-python" \
    && printf '#!/bin/bash\n. /etc/profile\nexec %s "$@"\n' "$nnrw-python" > "$nnrw" \
    && chmod +x "$nnrw"

# Fail now, rather than in a batch job, if the hooks do not build against this Sherpa and Rivet.
RUN cd "$(mktemp -d)" \
    && nnrw run thrust -n 1000 -o run \
    && nnrw train run -o model.nnrw \
    && nnrw predict model.nnrw --alphas 0.12 -o bands.yoda \
    && rm -r "$PWD"
