name: coppice-feature-builder
description: Builds a dev container's features
parent: coppice-image-builder
packages: [podman]
tools: [coppice-devcontainer-cli]
