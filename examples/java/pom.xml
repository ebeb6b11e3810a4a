<?xml version="1.0" encoding="UTF-8"?>
<!-- This only formats and lints the examples. Each runs as it is: java -cp crossqueue.jar CallCelery.java ... -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.github.crossqueue</groupId>
    <artifactId>crossqueue-parent</artifactId>
    <version>0.1.0</version>
    <relativePath>../../bindings-java</relativePath>
  </parent>

  <artifactId>crossqueue-examples</artifactId>
  <name>Crossqueue examples</name>

  <dependencies>
    <dependency>
      <groupId>io.github.crossqueue</groupId>
      <artifactId>crossqueue</artifactId>
      <version>${project.version}</version>
    </dependency>
  </dependencies>

  <build>
    <testSourceDirectory>.</testSourceDirectory>
    <plugins>
      <plugin>
        <groupId>com.diffplug.spotless</groupId>
        <artifactId>spotless-maven-plugin</artifactId>
        <configuration>
          <java>
            <includes>
              <include>*.java</include>
            </includes>
          </java>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
