;; A file in an answer is saved in download_dir, and the answer gives its path in place of its bytes.

(define (with-files-saved name result)
  (with-json result (text structured attachments)
    (let* ([own (and (nlk:json-object? structured) (save-structured name structured))]
           [attached (filter-map (lambda (block) (save-block name block)) attachments)]
           [paths (if own (cons own attached) attached)])
      (if (null? paths)
          (answer text structured)
          (answer (nlk:join (cons text paths) "\nSaved as ")
                  (if (nlk:json-object? structured) (with-paths structured paths) structured))))))

(define (with-paths structured paths)
  (nlk:json-merge (nlk:json-without structured "base64")
                  (nlk:json-present "path" (car paths) "paths" (and (pair? (cdr paths)) paths))))

;; A PDF comes as base64, and an e-invoice as xml.
(define (save-structured name structured)
  (with-json structured (id filename content-type xml)
    (let* ([stem (or id name)]
           [file-name (or filename
                          (named-by-type stem content-type))])
      (or (save file-name (nlk:json-ref structured "base64") #t)
          (save file-name xml #f)))))

;; MCP's own forms of a file: an image, a sound, or an embedded resource.
(define (save-block name block)
  (let* ([holder (or (nlk:json-ref block "resource") block)]
         [last-part (nlk:match "[^/:]+\\.[A-Za-z0-9]+$" (nlk:text (nlk:json-ref holder "uri")))]
         [file-name (if last-part (car last-part) (named-by-type name (nlk:json-ref holder "mimeType")))])
    (with-json holder (blob data text)
      (or (save file-name (or blob data) #t)
          (save file-name text #f)))))

(define (named-by-type stem type)
  (let ([subtype (nlk:match "/([a-z0-9]+)" (nlk:text type))])
    (nlk:text stem "." (if subtype (cadr subtype) "bin"))))

;; The path, or #f where there is no content.
(define (save file-name content base64?)
  (let ([name (nlk:safe-file-name (nlk:text file-name))])
    (and (string? content)
         (nlk:json-ref (nlk:save-file (setting :download-dir) name content :base64 base64?) "path"))))
