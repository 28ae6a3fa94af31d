# Build from the repository's root: docker build -f deploy/Dockerfile -t cowproxy .

FROM node:22-bookworm-slim AS build
WORKDIR /opt/cowproxy
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY tsconfig.json ./
COPY src src
COPY web web
RUN npm run build && npm prune --omit=dev --ignore-scripts

FROM node:22-bookworm-slim
WORKDIR /opt/cowproxy
COPY --from=build /opt/cowproxy/node_modules node_modules
COPY --from=build /opt/cowproxy/dist dist
COPY package.json LICENSE ./
COPY sql sql
COPY examples/tracker examples/tracker
RUN chmod +x dist/cli/main.js && ln -s /opt/cowproxy/dist/cli/main.js /usr/local/bin/cowproxy

# The image's "node" user, as a number so that Kubernetes can tell that it is not root.
USER 1000:1000
ENV NODE_ENV=production COW_LISTEN=0.0.0.0:6543 COW_HTTP=0.0.0.0:9654
EXPOSE 6543 9654
ENTRYPOINT ["cowproxy"]
CMD ["serve"]
