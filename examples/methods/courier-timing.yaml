resources: {porter: 1}
deadline: 60
actions:
  load: {duration: 5, uses: porter}
  unload: {duration: 5, uses: porter}
  drive: {duration: 10}
  drive ?van shop school: {duration: 30}
  unload cake: {deadline: 20}
