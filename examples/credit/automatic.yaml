# Will a loan go bad? The bank knows the outcome and the application. The bureau knows the
# applicant's job, income and record. With no networks written, the model is automatic.
name: credit
task: binary
parties:
  - {name: bank, dataset: loans, label: Status, positive: bad}
  - {name: bureau, dataset: histories}
