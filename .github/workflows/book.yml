name: Book

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: book-${{ github.ref }}

jobs:
  build:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    permissions:
      contents: read
      pages: read
    env:
      HOTHAND_CACHE: ${{ github.workspace }}/.data_cache
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
          cache: pip
      - uses: actions/cache@v4
        with:
          path: .data_cache
          key: data-${{ hashFiles('hothand/datasets/**', 'hothand/readers/_clock.py') }}
          restore-keys: data-
      - id: pages
        if: github.ref == 'refs/heads/main'
        uses: actions/configure-pages@v5
      - run: make lint
      - run: make data
      - run: make test
      # With the edition named, missing data is an error: the simulated edition is never published.
      - run: make book EDITION=real
        env:
          BOOK_URL: ${{ steps.pages.outputs.base_url }}
      - run: make test-site
      - uses: actions/upload-pages-artifact@v3
        with:
          path: _build/html
      - uses: actions/upload-artifact@v4
        with:
          name: notebooks
          path: _build/html/_sources/notebooks

  deploy:
    if: github.ref == 'refs/heads/main'
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
      id-token: write
      pages: write
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: notebooks
      - name: Replace the branch that Binder and Colab open
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          gh auth setup-git
          git init --initial-branch notebooks
          git add .
          git -c user.name="$GITHUB_ACTOR" -c user.email="$GITHUB_ACTOR@users.noreply.github.com" \
            commit --message "Write the chapters of $GITHUB_SHA as notebooks"
          git push --force "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" notebooks
      - id: deployment
        uses: actions/deploy-pages@v4
