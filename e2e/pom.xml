<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.warmpath</groupId>
    <artifactId>warmpath-parent</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>e2e</artifactId>
  <description>Tests of the built jar behind a real Envoy</description>

  <dependencies>
    <dependency>
      <groupId>io.warmpath</groupId>
      <artifactId>extproc-server</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.warmpath</groupId>
      <artifactId>routing-logic</artifactId>
      <version>${project.version}</version>
      <type>test-jar</type>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>com.tngtech.archunit</groupId>
      <artifactId>archunit</artifactId>
      <version>1.5.0</version>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
