; One package holds a bomb, which water disarms. Each package clogs the toilet.
(define (domain bomb)
  (:types package)
  (:predicates (holds-bomb ?p - package) (armed) (clogged))
  (:action dunk
    :parameters (?p - package)
    :precondition (not (clogged))
    :effect (and (clogged) (when (holds-bomb ?p) (not (armed)))))
  (:action flush
    :effect (not (clogged)))
  (:action x-ray
    :parameters (?p - package)
    :observe (holds-bomb ?p)))
