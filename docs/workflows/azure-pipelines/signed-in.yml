# A step that runs a script as the service connection `cairn`.
parameters:
  - name: name
    type: string
  - name: script
    type: string

steps:
  - task: AzureCLI@2
    name: ${{ parameters.name }}
    inputs:
      azureSubscription: cairn
      scriptType: bash
      scriptLocation: inlineScript
      # cairn signs in by itself, so that a long apply can renew its token.
      inlineScript: |
        set -euo pipefail
        # A variable that is not defined arrives as its own name, which must not become the key.
        [[ $CAIRN_PASSPHRASE != \$\(* ]] || unset CAIRN_PASSPHRASE
        ARM_SUBSCRIPTION_ID=$(az account show --query id --output tsv)
        export ARM_SUBSCRIPTION_ID ARM_USE_OIDC=true
        export ARM_TENANT_ID="$AZURESUBSCRIPTION_TENANT_ID" ARM_CLIENT_ID="$AZURESUBSCRIPTION_CLIENT_ID"
        export ARM_ADO_PIPELINE_SERVICE_CONNECTION_ID="$AZURESUBSCRIPTION_SERVICE_CONNECTION_ID"
        ${{ parameters.script }}
    env:
      SYSTEM_ACCESSTOKEN: $(System.AccessToken)
      CAIRN_PASSPHRASE: $(CAIRN_PASSPHRASE)
