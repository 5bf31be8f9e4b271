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

spring:
  application:
    name: sample-app
  main:
    banner-mode: off
  jackson:
    deserialization:
      accept-float-as-int: false
