; Complete this from "Your problem" in README.md.
(define (problem tower)
  (:domain workshop)
  (:objects a b c d - block s1 s2 s3 - spot)
  (:init (handempty))
  (:goal (and)))
