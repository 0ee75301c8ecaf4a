; Lab 3: modelling in PDDL. README.md is the handout.
(define (domain workshop)
  (:requirements :strips :typing :negative-preconditions :disjunctive-preconditions :equality)
  (:types block spot)
  (:predicates
    (on ?upper ?lower - block)
    (at ?b - block ?s - spot)
    (clear ?b - block)
    (free ?s - spot)
    (holding ?b - block)
    (handempty)
    ($marked ?b - block))

  ; A first attempt. It is legal PDDL, but it says too little.
  (:action pick
    :parameters (?b - block ?s - spot)
    :precondition (and (at ?b ?s) (clear ?b))
    :effect (and (holding ?b) (not (at ?b ?s))))

  ; Add put, unstack and stack here.
)
