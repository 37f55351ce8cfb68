ARG NODE_IMAGE=docker.io/library/node:24-slim

FROM ${NODE_IMAGE} AS build
WORKDIR /src
COPY package.json package-lock.json .npmrc ./
RUN npm ci --ignore-scripts
COPY tsconfig.json ./
COPY hack/build.mjs hack/
COPY controller controller
RUN npm run build

FROM ${NODE_IMAGE} AS dependencies
WORKDIR /src
COPY package.json package-lock.json .npmrc ./
RUN npm ci --ignore-scripts --omit=dev

FROM ${NODE_IMAGE}
ENV NODE_ENV=production
# By itself Node gives the heap half of the container's memory limit, and at most 4 GiB.
# Its young generation would take 48 MiB or more, and glibc would keep a pool of free memory for each thread.
ENV NODE_OPTIONS="--max-old-space-size-percentage=75 --max-semi-space-size=4"
ENV MALLOC_ARENA_MAX=2
WORKDIR /app
COPY --from=dependencies /src/node_modules node_modules
# An init container of argocd-server copies /app/dist/extension-rollingsync.js out of this image, with cp.
COPY --from=build /src/dist dist
COPY package.json LICENSE ./
RUN ln -s /app/dist/main.js /usr/local/bin/rollingsync
# A number, so that the kubelet can check runAsNonRoot. It owns no file, and the controller writes none.
USER 65532:65532
EXPOSE 7000 8080 8081
ENTRYPOINT ["rollingsync"]
CMD ["controller"]
