<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.warmpath</groupId>
    <artifactId>warmpath-parent</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>envoy-config</artifactId>
  <description>Generates gateway configuration from a plain description</description>

  <dependencies>
    <dependency>
      <groupId>com.fasterxml.jackson.dataformat</groupId>
      <artifactId>jackson-dataformat-yaml</artifactId>
    </dependency>
  </dependencies>
</project>
