<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.github.crossqueue</groupId>
    <artifactId>crossqueue-spring-boot-tests</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>crossqueue-spring-boot3-tests</artifactId>
</project>
