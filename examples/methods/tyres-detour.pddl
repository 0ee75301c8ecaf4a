; The short way, over the moor, has no garage.
(define (problem detour)
  (:domain tyres)
  (:objects home moor village town coast - place)
  (:init (at home) (garage village) (garage town)
         (road home moor) (road moor coast)
         (road home village) (road village town) (road town coast))
  (:goal (at coast)))
