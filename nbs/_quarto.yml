project:
  type: website

format:
  html:
    # The default theme and MathML need no network; other choices load from a CDN.
    theme: default
    html-math-method: mathml
    css: styles.css
    filters: [offline.lua]
    toc: true
    grid:
      body-width: 900px
      sidebar-width: 270px
      margin-width: 200px

website:
  navbar:
    search: true
  sidebar:
    style: floating
    collapse-level: 1
    contents:
      - index.ipynb
      - section: Foundations
        contents: 1_foundations/*.ipynb
      - section: Likelihoods
        contents: 2_likelihoods/*.ipynb
      - section: The engine
        contents: 3_engine/*.ipynb
      - section: Classifiers
        contents: 4_classifier/*.ipynb
      - section: Plots
        contents: 5_plots/*.ipynb
      - section: AutoNB
        contents: 6_tuning/*.ipynb
      - section: In practice
        contents: 7_in_practice/*.ipynb
      - section: Applications
        contents: 8_applications/*.ipynb
      - section: Reference
        contents: 9_reference/*.ipynb
  page-navigation: true

metadata-files: [nbdev.yml]
