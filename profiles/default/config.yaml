# DVC decides what is stale, through the files' times; see workflow/bridge.py.
rerun-triggers: mtime
# A killed run needs no --unlock: the bridge holds a lock that ends with the process.
nolock: true
rerun-incomplete: true
keep-going: true
scheduler: greedy
