name: maven-3
description: Apache Maven 3
packages:
  - maven
  - apt: default-jdk-headless
verify: |
  . /usr/local/lib/coppice/tool.sh
  echo '<project><modelVersion>4.0.0</modelVersion>
    <groupId>a</groupId><artifactId>b</artifactId><version>1</version></project>' >pom.xml
  mvn --batch-mode --offline -Dmaven.repo.local=repository validate | tee said
  grep -q 'BUILD SUCCESS' said
  echo 'class Hello { public static void main(String[] args) {} }' >Hello.java
  javac Hello.java
  java Hello
