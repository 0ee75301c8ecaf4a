(define (domain courier)
  (:types van parcel place)
  (:predicates (parked ?v - van ?p - place) (lies ?x - parcel ?p - place)
               (aboard ?x - parcel ?v - van))
  (:action drive
    :parameters (?v - van ?from ?to - place)
    :precondition (and (parked ?v ?from) (not (= ?from ?to)))
    :effect (and (not (parked ?v ?from)) (parked ?v ?to)))
  (:action load
    :parameters (?x - parcel ?v - van ?p - place)
    :precondition (and (lies ?x ?p) (parked ?v ?p))
    :effect (and (not (lies ?x ?p)) (aboard ?x ?v)))
  (:action unload
    :parameters (?x - parcel ?v - van ?p - place)
    :precondition (and (aboard ?x ?v) (parked ?v ?p))
    :effect (and (not (aboard ?x ?v)) (lies ?x ?p))))
