openapi: 3.1.0
info:
  title: "Shop\") (error \"title"
  version: 1
servers:
  - url: https://{region}.shop.example/v1/
    variables: {region: {default: eu}}
security: [{key: []}]
paths:
  /items/:
    get:
      operationId: listItems
      tags: [items]
      summary: "Say \"hi\" \\\") (error \"summary\n;; \u202e"
      parameters:
        - {name: page-size, in: query, schema: {type: integer, maximum: 50}}
        - {name: inStock, in: query, schema: {type: boolean}}
        - {name: tags, in: query, explode: false, schema: {type: array, items: {type: string}}}
        - {name: if, in: query, schema: {type: string, enum: [no, "a\") (b"]}}
        - {name: X-Trace, in: header, schema: {type: string}}
        - {name: appid, in: query, required: true, schema: {type: string}}
        - {name: crumb, in: cookie, schema: {type: string}}
      responses:
        200: {description: All, content: {application/json: {}}}
  /items/{id}.json:
    parameters: [{$ref: "#/components/parameters/id"}]
    put:
      operationId: "items/(replace)"
      tags: [items]
      parameters: [{name: dry_run, in: query, schema: {type: boolean}}]
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Item"}}}}
      responses: {200: {description: Done}}
  /batch:
    post:
      requestBody: {required: true, content: {application/json: {schema: {type: array, items: {type: integer}}}}}
      responses: {204: {description: Done}}
  /forms:
    post:
      requestBody: {content: {application/x-www-form-urlencoded: {schema: {properties: {size: {type: array}}}}}}
    put:
      requestBody: {content: {application/json: {schema: {properties: {kind: {}}, oneOf: [{properties: {a: {}}}]}}}}
  /far:
    get:
      parameters: [{$ref: "https://far.example/parameters.yaml#/id"}]
  /loop:
    get:
      parameters: [{$ref: "#/components/parameters/loop"}]
  /photo:
    put:
      requestBody: {content: {image/png: {}}}
components:
  securitySchemes:
    key: {type: apiKey, in: query, name: appid}
  parameters:
    id: {name: id, in: path, required: true, schema: {type: integer}}
    loop: {$ref: "#/components/parameters/loop"}
  schemas:
    Item:
      allOf:
        - {required: [name], properties: {name: {type: string}, made: {type: string, readOnly: true}}}
        - properties: {id: {type: [string, "null"]}, on-sale: {type: boolean}, parent: {$ref: "#/components/schemas/Item"}}
