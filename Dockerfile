FROM python:3.11-slim

# The encoder runs on onnxruntime's CPU build, and an LLM is reached through its endpoint, so the image holds
# neither torch nor CUDA.
COPY . /source
RUN pip install --no-cache-dir /source \
    && python -m spacy download en_core_web_sm \
    && rm -rf /source \
    && useradd --create-home --uid 1000 graphsvc \
    && install --directory --owner graphsvc /cache

USER graphsvc
WORKDIR /home/graphsvc
ENV GRAPHSVC_CACHE_DIR=/cache

# Numba reads its cache only from a folder that it can write to. A new volume begins with what is compiled here.
ENV NUMBA_CACHE_DIR=/cache/numba
RUN python -c "import graphsvc.kernels; graphsvc.kernels.load()"

# On another processor it compiles once more, and that must outlast the container.
VOLUME /cache

# Every default model is part of the image, so that a container needs no connection but the one to its store.
ENV GRAPHSVC_MODELS=/home/graphsvc/models
RUN graphsvc models fetch --to "$GRAPHSVC_MODELS"

ENTRYPOINT ["graphsvc"]
