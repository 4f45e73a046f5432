openapi: 3.1.0
info:
  title: oodscreen
  summary: Classifies an image, and flags it if it is unlike the images that the model was trained on.
  version: "1"
  license: { name: MIT, identifier: MIT }
servers:
  - url: .
    description: Wherever this document is served, path prefix included.

paths:
  /v1/classify:
    post:
      operationId: classify
      summary: Classify and screen one image
      parameters:
        - name: model
          in: query
          description: The model's name. Without it, the server's default model answers.
          schema: { type: string }
        - name: top
          in: query
          description: How many of the likeliest labels to list, at most.
          schema: { type: integer, minimum: 1, default: 3 }
        - name: falseAlarmRate
          in: query
          description: The share of familiar images that may be flagged. At least the model's `lowestFalseAlarmRate`.
          schema: { type: number, exclusiveMinimum: 0, exclusiveMaximum: 1, default: 0.05 }
      requestBody:
        required: true
        description: One image file. Its format comes from its bytes, so a raw body may have any content type.
        content:
          application/octet-stream:
            schema: { type: string, format: binary }
          multipart/form-data:
            schema:
              type: object
              required: [image]
              properties:
                image:
                  { type: string, format: binary, description: The form's one file. Any field name will do. }
          application/json:
            schema:
              type: object
              required: [image]
              properties:
                image:
                  {
                    type: string,
                    contentEncoding: base64,
                    description: "The file in base64, or as a data URL.",
                  }
      responses:
        "200":
          description: The label and the out-of-distribution flag.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Result" }
        "400":
          $ref: "#/components/responses/Problem"
          description: A bad parameter, an empty body, or a form or JSON that does not hold one image.
        "404":
          $ref: "#/components/responses/Problem"
          description: No model has that name.
        "408":
          $ref: "#/components/responses/Problem"
          description: The body did not arrive in time.
        "413":
          $ref: "#/components/responses/Problem"
          description: Too many bytes or pixels.
        "415":
          $ref: "#/components/responses/Problem"
          description: Not a raster image in a supported format.
        "422":
          $ref: "#/components/responses/Problem"
          description: The image is damaged or cut short.
        "500":
          $ref: "#/components/responses/Problem"
          description: The server failed.

  /v1/models:
    get:
      operationId: listModels
      summary: List the models
      responses:
        "200":
          description: Every model, in the order of their names.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/ModelList" }

  /v1/models/{name}:
    get:
      operationId: getModel
      summary: Describe one model
      parameters:
        - { name: name, in: path, required: true, schema: { type: string } }
      responses:
        "200":
          description: The model.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Model" }
        "400":
          $ref: "#/components/responses/Problem"
          description: The name's percent-encoding is broken.
        "404":
          $ref: "#/components/responses/Problem"
          description: No model has that name.

  /healthz:
    get:
      operationId: getHealth
      summary: Liveness probe
      responses:
        "200": { $ref: "#/components/responses/Ok" }

  /readyz:
    get:
      operationId: getReadiness
      summary: Readiness probe
      responses:
        "200": { $ref: "#/components/responses/Ok" }
        "503":
          $ref: "#/components/responses/Problem"
          description: The server is shutting down.

  /openapi.yaml:
    get:
      operationId: getSpec
      summary: This document
      responses:
        "200":
          description: The OpenAPI document.
          content:
            application/yaml:
              schema: { type: string }

components:
  responses:
    Ok:
      description: All is well.
      content:
        application/json:
          schema: { $ref: "#/components/schemas/Status" }
    Problem:
      description: The request failed.
      content:
        application/problem+json:
          schema: { $ref: "#/components/schemas/Problem" }

  schemas:
    Share: { type: number, minimum: 0, maximum: 1 }

    Version:
      type: string
      pattern: "^[0-9a-f]{8}$"
      description: The first eight digits of the SHA-256 of the model file in use.

    Result:
      type: object
      required: [model, version, label, confidence, top, ood]
      properties:
        model: { type: string }
        version: { $ref: "#/components/schemas/Version" }
        label: { type: string, description: "The likeliest label. It means little when `ood.flag` is true." }
        confidence: { $ref: "#/components/schemas/Share", description: That label's probability. }
        top:
          type: array
          minItems: 1
          description: The likeliest labels, the likeliest first.
          items:
            type: object
            required: [label, probability]
            properties:
              label: { type: string }
              probability: { $ref: "#/components/schemas/Share" }
        ood:
          type: object
          required: [flag, pValue, score, partialEnergy]
          properties:
            flag: { type: boolean, description: True when `pValue` is at most the false-alarm rate. }
            pValue:
              $ref: "#/components/schemas/Share"
              description: The share of familiar images that look at least this foreign.
            score: { type: number, description: The screen's score. Higher is more foreign. }
            partialEnergy:
              { type: number, description: The Partial Energy score alone. Higher is more foreign. }

    Model:
      type: object
      required: [name, version, default, device, precision, labels, preprocessing, screen, validation]
      properties:
        name: { type: string }
        version: { $ref: "#/components/schemas/Version" }
        default: { type: boolean, description: Whether it answers requests that name no model. }
        device: { type: string, enum: [cpu, cuda] }
        precision: { type: string, enum: [fp32, int8] }
        labels: { type: array, items: { type: string } }
        preprocessing:
          type: object
          description: What the server turns each image into. Clients need not resize.
          required: [width, height, channels, fit]
          properties:
            width: { type: integer }
            height: { type: integer }
            channels: { type: integer, enum: [1, 3] }
            fit: { type: string, enum: [crop, pad, stretch] }
        screen:
          type: object
          required: [score, calibrationImages, lowestFalseAlarmRate]
          properties:
            score: { type: string, description: The name of the score behind `ood.score`. }
            calibrationImages: { type: integer }
            lowestFalseAlarmRate: { $ref: "#/components/schemas/Share" }
        validation:
          type: object
          description: Measured on held-out training images, without true labels.
          required: [images, coveringRate, approximatedAccuracy, falseAlarmRange, falseAlarmsByClass]
          properties:
            images: { type: integer }
            coveringRate:
              { type: number, description: The share of predictions that were among the candidates. }
            approximatedAccuracy: { type: number }
            falseAlarmRange:
              type: array
              description: Where the real false-alarm rate lies, 19 times in 20, when 0.05 is asked for.
              items: { type: number }
              minItems: 2
              maxItems: 2
            falseAlarmsByClass:
              type: array
              description: In the order of `labels`; null for a class with no held-out image.
              items: { type: [number, "null"] }

    ModelList:
      type: object
      required: [models]
      properties:
        models: { type: array, items: { $ref: "#/components/schemas/Model" } }

    Status:
      type: object
      required: [status]
      properties:
        status: { type: string, const: ok }

    Problem:
      type: object
      description: An RFC 9457 problem document.
      required: [type, title, status, detail]
      properties:
        type: { type: string, const: "about:blank" }
        title: { type: string, description: The status code's name. }
        status: { type: integer }
        detail: { type: string, description: "The cause, for a person to read." }
