<?xml version="1.0" encoding="UTF-8"?>
<!-- A new project. Put a program from examples/java in src/main/java. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <groupId>com.example</groupId>
  <artifactId>app</artifactId>
  <version>1.0.0</version>

  <properties>
    <maven.compiler.source>17</maven.compiler.source>
    <maven.compiler.target>17</maven.compiler.target>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
  </properties>

  <dependencies>
    <dependency>
      <groupId>io.github.crossqueue</groupId>
      <artifactId>crossqueue</artifactId>
      <version>0.1.0</version>
    </dependency>
  </dependencies>
</project>
