- id: kubecred-doctor
  name: kubecred doctor
  description: Check how Terraform signs in to Kubernetes. pre-commit builds kubecred from source.
  language: rust
  entry: kubecred doctor --terraform . --recursive
  files: &terraform-files \.(tf|tofu|tfvars)(\.json)?$|(^|/)\.terraform\.lock\.hcl$
  pass_filenames: false

- id: kubecred-doctor-system
  name: kubecred doctor
  description: Check how Terraform signs in to Kubernetes, with the kubecred that is on PATH.
  language: system
  entry: kubecred doctor --terraform . --recursive
  files: *terraform-files
  pass_filenames: false
