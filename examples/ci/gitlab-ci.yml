# For a shell executor that has Go. DEPLOY_TOKEN and API_URL are CI/CD variables of the project.
# Pentect's source is the checkout itself here; elsewhere, give install.sh a git URL with --from.
deploy:
  before_script:
    - ./install.sh --prefix "$CI_PROJECT_DIR.tmp/pentect"
    - export PATH="$CI_PROJECT_DIR.tmp/pentect/bin:$PATH"
    - pentect import --from-env DEPLOY_TOKEN
    - unset DEPLOY_TOKEN
  script:
    - |
      pentect exec 'curl -fsS -H "Authorization: Bearer $PENTECT_DEPLOY_TOKEN" "$API_URL/deploy"'
  after_script:
    - export PATH="$CI_PROJECT_DIR.tmp/pentect/bin:$PATH"
    - |
      pentect exec 'printf %s "$PENTECT_DEPLOY_TOKEN" | base64'
