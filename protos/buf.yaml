version: v2
lint:
  use: [STANDARD, COMMENT_SERVICE, COMMENT_RPC, COMMENT_MESSAGE, COMMENT_ENUM, COMMENT_FIELD]
  except:
    - ENUM_VALUE_PREFIX  # enums are nested, so that JSON says "EXACT" and not "KIND_EXACT"
    - RPC_RESPONSE_STANDARD_NAME  # a method that gets or changes one thing returns that thing
    - RPC_REQUEST_RESPONSE_UNIQUE
breaking:
  use: [FILE]
