;; A file in an answer is saved in download_dir, and the answer gives its path in place of its bytes.

(define (with-files-saved name result)
  (with-json result (text structured attachments)
    (let* ([own (and (nlk:json-object? structured) (save-structured name structured))]
           [paths (filter string? (cons own (map (lambda (block) (save-block name block)) attachments)))])
      (answer (if (null? paths) text (nlk:join (cons text paths) "\nSaved as "))
              (if (and (pair? paths) (nlk:json-object? structured)) (with-paths structured paths) structured)))))

(define (with-paths structured paths)
  (nlk:json-merge (nlk:json-without structured "base64")
                  (nlk:json-present "path" (car paths) "paths" (and (pair? (cdr paths)) paths))))

;; A PDF comes as base64, and an e-invoice as xml.
(define (save-structured name structured)
  (with-json structured (id filename content-type base64 xml)
    (save (or filename (named-by-type (or id name) content-type)) base64 xml)))

;; MCP's own forms of a file: an image, a sound, or an embedded resource.
(define (save-block name block)
  (with-json (or (nlk:json-ref block "resource") block) (uri mime-type blob data text)
    (let ([last-part (nlk:match "[^/:]+\\.[A-Za-z0-9]+$" (nlk:text uri))])
      (save (if last-part (car last-part) (named-by-type name mime-type)) (or blob data) text))))

(define (named-by-type stem type)
  (let ([subtype (nlk:match "/([a-z0-9]+)" (nlk:text type))])
    (nlk:text stem "." (if subtype (cadr subtype) "bin"))))

;; The path, or #f where there is no content.
(define (save file-name base64 text)
  (let ([name (nlk:safe-file-name (nlk:text file-name))]
        [content (find string? (list base64 text))])
    (and content (nlk:json-ref (nlk:save-file (setting :download-dir) name content :base64 (string? base64)) "path"))))
