project:
  type: website
  resources: [site/STIXTwoMath*]

format:
  html:
    # The default theme and MathML need no network; other choices load from a CDN.
    theme:
      light: [default, site/light.scss]
      dark: [default, site/dark.scss]
    respect-user-color-scheme: true
    html-math-method: mathml
    css: site/styles.css
    include-after-body: site/fit-formulas.html
    code-overflow: wrap
    format-links: false
    toc: true
    grid:
      body-width: 900px
      sidebar-width: 240px
      margin-width: 150px
      gutter-width: 1.2rem

filters: [site/filters.lua]

website:
  navbar:
    search: true
    right:
      - text: Source
        href: source/index.qmd
  # The source has a sidebar of its own, so that "Next" never leads into it.
  # Each pattern has a star after its folder, or Quarto would add a section named after the folder.
  sidebar:
    - id: shelves
      collapse-level: 1
      contents:
        - index.ipynb
        - section: Guide
          contents: guide/*.ipynb
        - section: "Book: the idea"
          contents: book/*0[1-4]_*.ipynb
        - section: "Book: the variants"
          contents:
            - auto: book/*0[5-9]_*.ipynb
            - auto: book/*1[01]_*.ipynb
        - section: "Book: in use"
          contents: book/*1[2-9]_*.ipynb
        - section: "Book: applications"
          contents: book/*2[0-9]_*.ipynb
        - section: Reference
          contents: reference/*.ipynb
    - id: source
      collapse-level: 1
      contents:
        - source/index.qmd
        - auto: source/*/*.ipynb
  page-navigation: true

metadata-files: [nbdev.yml]
