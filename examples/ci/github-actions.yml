# The action is this repository's root. Outside it, replace ./ with OWNER/REPOSITORY@REF.
name: Deploy
on: workflow_dispatch

permissions:
  contents: read

jobs:
  deploy:
    runs-on: ubuntu-latest
    defaults:
      run:
        shell: pentect exec -- bash -eo pipefail {0}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version: "1.26"
      - uses: ./
        with:
          import: DEPLOY_TOKEN
        env:
          DEPLOY_TOKEN: ${{ secrets.DEPLOY_TOKEN }}
      - name: Call the API
        env:
          API_URL: ${{ vars.API_URL }}
        run: |
          curl -fsS -H "Authorization: Bearer $PENTECT_DEPLOY_TOKEN" "$API_URL/deploy"
      - name: Show that output is masked
        run: |
          printf '%s' "$PENTECT_DEPLOY_TOKEN" | base64
