FROM python:3.15-slim AS build
# Leave out `cnn` for a much smaller image with every baseline but the CNN.
ARG EXTRAS=s3,cnn
COPY . /source
RUN pip install --no-cache-dir --constraint /source/requirements.txt uv \
    && uv venv /opt/heldout \
    && uv pip install --no-cache --compile-bytecode --python /opt/heldout --torch-backend cpu \
        --constraints /source/requirements.txt "/source[${EXTRAS}]"

FROM python:3.15-slim
RUN useradd --uid 10001 --create-home heldout && install -d -o heldout -m 700 /data
COPY --from=build /opt/heldout /opt/heldout
ENV PATH=/opt/heldout/bin:$PATH HELDOUT_DATA_DIR=/data PYTHONUNBUFFERED=1
USER heldout
WORKDIR /home/heldout
VOLUME /data
EXPOSE 8000
CMD ["heldout", "serve", "--host", "0.0.0.0"]
