apiVersion: v2
name: cleave
description: One party of Cleave, which trains a neural network across organisations
version: 0.2.0
appVersion: 0.1.0
kubeVersion: ">=1.25.0-0"
