name: maven-3
description: Apache Maven 3
packages:
  - maven
  - apt: default-jdk-headless
verify: mvn --version
