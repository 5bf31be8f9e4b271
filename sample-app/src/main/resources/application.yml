nuvec:
  distributed:
    backend: any
    template:
      timeout: 10

management:
  endpoint:
    health:
      show-details: always
  endpoints:
    web:
      exposure:
        include: health, metrics, nuvec

server:
  tomcat:
    # Discard the rest of a refused body, or its sender would see a reset and not the 413.
    max-swallow-size: 64MB

spring:
  application:
    name: sample-app
  main:
    banner-mode: off
  jackson:
    deserialization:
      accept-float-as-int: false
