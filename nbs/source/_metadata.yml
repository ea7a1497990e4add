# A search is for readers and users, so it leaves out the machinery.
search: false
