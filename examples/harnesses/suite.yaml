workflows:
  finish-1:
    prompt: Mark issue 1 as done.
  finish-2:
    prompt: Mark issue 2 as done.
  finish-3:
    prompt: Mark issue 3 as done.
  finish-4:
    prompt: Mark issue 4 as done.
