name: coppice-image-builder
description: Builds Dockerfiles
parent: tpl-minimal
packages: [buildah, netavark]
