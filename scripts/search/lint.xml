<!-- Gives the example the library's linters, which its own pom.xml has no need of. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.nuvec</groupId>
    <artifactId>nuvec-distributed</artifactId>
    <version>@version@</version>
    <relativePath/>
  </parent>
  <artifactId>lint</artifactId>
  <dependencyManagement>
    <dependencies>
      <dependency>
        <groupId>org.springframework.boot</groupId>
        <artifactId>spring-boot-dependencies</artifactId>
        <version>${spring-boot.version}</version>
        <type>pom</type>
        <scope>import</scope>
      </dependency>
    </dependencies>
  </dependencyManagement>
  @dependencies@
</project>
