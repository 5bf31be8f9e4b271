;              
CREATE USER IF NOT EXISTS "" PASSWORD '' ADMIN;
CREATE MEMORY TABLE "PUBLIC"."NUVEC_ROSTER"(
    "GROUP_KEY" CHARACTER VARYING(63) NOT NULL,
    "VERSION" BIGINT NOT NULL,
    "ROSTER" CHARACTER VARYING NOT NULL
);         
ALTER TABLE "PUBLIC"."NUVEC_ROSTER" ADD CONSTRAINT "PUBLIC"."CONSTRAINT_3" PRIMARY KEY("GROUP_KEY");           
-- 1 +/- SELECT COUNT(*) FROM PUBLIC.NUVEC_ROSTER;             
INSERT INTO "PUBLIC"."NUVEC_ROSTER" VALUES('sha256.b76f339255b80167acf3500d3495d39f', 3, '{"format":1,"token":"4f0abf99d0afb663d84278e0b79ea95e","generation":2,"session":"a81ae943fae8697a","members":[{"process":"3de5f2839f60a517","id":"web-0","host":"127.0.0.1","port":3},{"process":"267b9c92c5843479","id":"web-1","host":"127.0.0.1","port":4}],"leaseMillis":2000,"renewals":0,"left":[],"claims":[]}');             
