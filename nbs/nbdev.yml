project:
  output-dir: _docs

website:
  title: "naive-bayes-nb"
  site-url: "/"
  description: "A book on naive Bayes that is also a fast library for it"
  repo-branch: main
  repo-url: ""

format-links:
  - html
  - format: commonmark
    text: Markdown
