<?xml version="1.0" encoding="UTF-8"?>
<!-- What goes into logs/console.log. GDS would add up to a hundred lines for each step of each walk. -->
<Configuration>
  <Appenders>
    <Console name="console"><PatternLayout pattern="%d{ISO8601} %-5p %m%n"/></Console>
  </Appenders>
  <Loggers>
    <Root level="INFO"><AppenderRef ref="console"/></Root>
    <Logger name="org.neo4j.gds" level="WARN"/>
    <Logger name="org.neo4j.kernel.api.procedure" level="WARN"/>
  </Loggers>
</Configuration>
