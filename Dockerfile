FROM python:3.14-slim

# Kernels are compiled for any processor, so that the image's cache fits wherever it runs.
ENV PYTHONUNBUFFERED=1 \
    NUMBA_CACHE_DIR=/var/cache/kernels \
    NUMBA_CPU_NAME=generic \
    SIS_DATA_DIR=/data

RUN useradd --create-home --uid 1000 sis \
    && install -d -o sis -g sis -m 700 /data /var/cache/kernels

COPY . /src
RUN pip install --no-cache-dir -c /src/constraints.txt "/src[s3]"

USER sis
WORKDIR /home/sis
RUN python -m evaluator.warmup

VOLUME /data
EXPOSE 8000
CMD ["sischallenge", "serve", "--host", "0.0.0.0"]
