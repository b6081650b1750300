name: tpl-java
description: The distribution's JDK, and Maven
parent: tpl-dev
packages:
  apt: default-jdk-headless
  dnf: java-devel
tools:
  - maven-3
