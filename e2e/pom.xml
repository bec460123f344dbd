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

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <configuration>
          <skipIfEmpty>true</skipIfEmpty>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-failsafe-plugin</artifactId>
        <version>3.6.1</version>
        <configuration>
          <classesDirectory>${project.build.outputDirectory}</classesDirectory>
          <!-- The tests share the machine with what they test, and are too short to repay the optimising compiler. -->
          <argLine>-XX:TieredStopAtLevel=1</argLine>
          <systemPropertyVariables>
            <warmpath.root>${maven.multiModuleProjectDirectory}</warmpath.root>
            <warmpath.jar>${maven.multiModuleProjectDirectory}/extproc-server/target/warmpath.jar</warmpath.jar>
            <warmpath.test.assets>${warmpath.test.assets}</warmpath.test.assets>
            <junit.jupiter.execution.timeout.default>180s</junit.jupiter.execution.timeout.default>
            <junit.jupiter.execution.timeout.thread.mode.default>SEPARATE_THREAD</junit.jupiter.execution.timeout.thread.mode.default>
            <sun.net.httpserver.nodelay>true</sun.net.httpserver.nodelay>
            <!-- Past its default of 200, the JDK's server closes connections that Envoy is about to reuse. -->
            <sun.net.httpserver.maxIdleConnections>10000</sun.net.httpserver.maxIdleConnections>
          </systemPropertyVariables>
        </configuration>
        <executions>
          <execution>
            <goals>
              <goal>integration-test</goal>
              <goal>verify</goal>
            </goals>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
