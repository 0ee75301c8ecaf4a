; Any drive may end in a flat tyre, which only a garage can mend.
(define (domain tyres)
  (:types place)
  (:predicates (at ?p - place) (road ?from ?to - place) (garage ?p - place) (flat))
  (:action drive
    :parameters (?from ?to - place)
    :precondition (and (at ?from) (road ?from ?to) (not (flat)))
    :effect (and (not (at ?from)) (at ?to) (probabilistic 0.25 (flat))))
  (:action mend
    :parameters (?p - place)
    :precondition (and (at ?p) (garage ?p) (flat))
    :effect (not (flat))))
