<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.github.crossqueue</groupId>
    <artifactId>crossqueue-spring-boot-tests</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>crossqueue-spring-boot4-tests</artifactId>

  <properties>
    <boot.version>${boot4.version}</boot.version>
  </properties>

  <dependencies>
    <dependency>
      <groupId>org.springframework.boot</groupId>
      <artifactId>spring-boot-micrometer-tracing-opentelemetry</artifactId>
    </dependency>
  </dependencies>
</project>
