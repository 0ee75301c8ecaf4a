"""A domain that uses every feature that the reader supports."""

from blocks_planner.planning.pddl.reader import parse_domain, parse_problem

DOMAIN = """; Couriers carry parcels between places.
(define (domain courier)
  (:requirements :typing :action-costs)
  (:types bike van - vehicle  vehicle parcel place)
  (:constants depot - place)
  (:predicates (at ?x - (either vehicle parcel) ?p - place) (in ?x - parcel ?v - vehicle)
               (road ?a ?b - place) (path ?a ?b - place) (muddy ?p - place)
               (dirty ?v - vehicle) (open))
  (:functions (total-cost) (length ?a ?b - place) - number)
  (:action go
    :parameters (?v - vehicle ?a ?b - place)
    :precondition (and (at ?v ?a) (not (= ?a ?b)) (or (road ?a ?b) (path ?a ?b)))
    :effect (and (not (at ?v ?a)) (at ?v ?b) (increase (total-cost) (length ?a ?b))
                 (when (muddy ?b) (and (dirty ?v) (increase (total-cost) 2)))))
  (:action load
    :parameters (?x - parcel ?v - vehicle ?p - place)
    :precondition (and (and (at ?x ?p) (at ?v ?p)) (not (dirty ?v)) (imply (= ?p depot) (open)))
    :effect (and (not (at ?x ?p)) (in ?x ?v) (increase (total-cost) 1)))
  (:action unload
    :parameters (?x - parcel ?v - vehicle ?p - place)
    :precondition (and (in ?x ?v) (at ?v ?p))
    :effect (and (not (in ?x ?v)) (at ?x ?p)))
  (:action wash
    :parameters (?v - van)
    :effect (and (not (dirty ?v)) (increase (total-cost) 4.0)))
  (:action unlock :parameters () :precondition () :effect (open)))
"""

PROBLEM = """(define (problem errand)
  (:domain courier)
  (:objects v - van b - bike box - parcel
            farm town - place)
  (:init (at v town) (at b farm) (at box depot) (muddy farm)
         (road town farm) (path farm depot) (road depot town)
         (= (total-cost) 0) (= (length town farm) 3) (= (length farm depot) 20)
         (= (length depot town) 5))
  (:goal (and (at box town) (not (at v town))))
  (:metric minimize (total-cost)))
"""

PLAN = """(unlock)
(go b farm depot)
(load box b depot)
(go b depot town)
(unload box b town)
(go v town farm)
"""
COST = 31


def courier(domain=DOMAIN, problem=PROBLEM):
    return parse_problem(problem, parse_domain(domain, "d.pddl"), "p.pddl")
