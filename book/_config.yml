title: Neural networks with random weights
author: the randnets authors
copyright: "2027"
only_build_toc_files: true
exclude_patterns: [_generated]
execute:
  execute_notebooks: "off"  # `randnets replicate` runs them; Jupyter's cache misses library edits
bibtex_bibfiles: [references.bib]
parse:
  myst_enable_extensions: [amsmath, colon_fence, dollarmath]
sphinx:
  extra_extensions: [sphinx.ext.autodoc, sphinx.ext.napoleon, sphinx-mathjax-offline]
  config:
    autodoc_typehints: none
    autodoc_member_order: bysource
    add_module_names: false
    napoleon_use_ivar: true
    strip_signature_backslash: true  # keeps the underscore that ends a fitted attribute
    bibtex_default_style: plain
    bibtex_reference_style: author_year
    math_numfig: false  # equations count from 1 on each page
    myst_heading_anchors: 3
    nb_code_prompt_show: Show code
    nb_code_prompt_hide: Hide code
