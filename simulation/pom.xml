<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.warmpath</groupId>
    <artifactId>warmpath-parent</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>simulation</artifactId>
  <description>A model of an LLM engine, workers that serve it over sockets, and workloads</description>

  <dependencies>
    <dependency>
      <groupId>io.warmpath</groupId>
      <artifactId>routing-logic</artifactId>
    </dependency>
    <dependency>
      <groupId>org.zeromq</groupId>
      <artifactId>jeromq</artifactId>
    </dependency>
    <dependency>
      <groupId>org.msgpack</groupId>
      <artifactId>msgpack-core</artifactId>
    </dependency>
    <dependency>
      <groupId>io.warmpath</groupId>
      <artifactId>routing-logic</artifactId>
      <version>${project.version}</version>
      <type>test-jar</type>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
