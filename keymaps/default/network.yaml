
egress:
  w: network
  y: held

network:
  o: allow-once
  y: allow
  t: allow-template
  x: deny
  /: search
  a: add

parked:
  y: approve
  x: reject
