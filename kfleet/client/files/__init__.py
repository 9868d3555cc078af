"""Sends folders to the archive, and brings jobs' outputs back.

`upload.py` and `download.py` are the ways in, and `attach.py` gives a job its upload at submission.
`walk.py` chooses the files, `snapshot.py` hashes them, `saving.py` writes downloads, and
`remote.py` makes the requests.
"""
